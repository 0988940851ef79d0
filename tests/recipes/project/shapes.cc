/* The shared library. It uses the standard library, whose functions must stay out of the trace. */
#include "parts.h"

#include <array>
#include <string>

namespace shapes
{
__attribute__((noinline)) int area(int side)
{
    return side * side;
}
} // namespace shapes

int total_area(int side)
{
    int total = std::char_traits<char>::compare("a", "a", side > 0);
    for (int each : std::array<int, 2>{side, side + 1})
        total += shapes::area(each);
    return total;
}
