// The kinds of C++ function. A comment "caller > callee" marks the line to be reported for a call.
#include <string>
#include <vector>

namespace
{
volatile int work;

void unnamed()
{
    work = 1;
}
} // namespace

namespace geometry
{
struct Point {
    explicit Point(int value)
    {
        work = value;
    }
    ~Point()
    {
        unnamed(); // geometry::Point::~Point > (anonymous namespace)::unnamed
    }
    template <typename T> bool operator<(T limit) const
    {
        return work < limit;
    }
    explicit operator bool() const
    {
        return work != 0;
    }
};

template <typename T> T twice(T value)
{
    return value + value;
}

void scale(int factor)
{
    work = twice(factor); // geometry::scale > geometry::twice
}

void scale(double factor)
{
    work = static_cast<int>(twice(factor)); // geometry::scale > geometry::twice
}

std::vector<std::string> tagged()
{
    return {};
}
} // namespace geometry

int main()
{
    const geometry::Point point(1);     // main > geometry::Point::Point
    work = static_cast<int>(point < 2); // main > geometry::Point::operator<
    work = point ? 1 : 2;               // main > geometry::Point::operator bool
    geometry::scale(work);              // main > geometry::scale
    geometry::scale(1.5);               // main > geometry::scale
    auto lambda = [](int value) { work = value; };
    lambda(3);
    return static_cast<int>(geometry::tagged().size()); // main > geometry::tagged
}
