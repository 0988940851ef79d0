// GoogleTest tests of every kind.
// NOLINTBEGIN: the macros' own code is not ours to lint.
#include "tests/suites/subject.h"

#include <gtest/gtest.h>

struct World : testing::Environment {
    void SetUp() override
    {
        open_world();
    }
    void TearDown() override
    {
        close_world();
    }
};

struct Fixed : testing::Test {
    static void SetUpTestSuite()
    {
        open_group();
    }
    static void TearDownTestSuite()
    {
        close_group();
    }
    Fixed()
    {
        open_one();
    }
    void TearDown() override
    {
        close_one();
    }
};

TEST_F(Fixed, Passes)
{
    work();
}

TEST_F(Fixed, Throws)
{
    before_the_end();
    throw 1;
}

struct Skipped : testing::Test {
    void SetUp() override
    {
        before_the_end();
        GTEST_SKIP();
    }
};

TEST_F(Skipped, Early)
{
    never_run();
}

TEST(snake_suite, starts_things)
{
    start_thread_and_child();
}

struct Valued : testing::TestWithParam<int> {
};

TEST_P(Valued, Works)
{
    if (GetParam() == 2)
        work();
}
INSTANTIATE_TEST_SUITE_P(Few, Valued, testing::Values(1, 2));

template <typename T> struct Typed : testing::Test {
};
using Types = testing::Types<int, char>;
TYPED_TEST_SUITE(Typed, Types);

TYPED_TEST(Typed, Works)
{
    if (sizeof(TypeParam) == 1)
        work();
}

template <typename T> struct Pattern : testing::Test {
};
TYPED_TEST_SUITE_P(Pattern);

TYPED_TEST_P(Pattern, Works)
{
    work();
}
REGISTER_TYPED_TEST_SUITE_P(Pattern, Works);
INSTANTIATE_TYPED_TEST_SUITE_P(One, Pattern, long);

int main(int argc, char **argv)
{
    testing::InitGoogleTest(&argc, argv);
    testing::AddGlobalTestEnvironment(new World);
    return RUN_ALL_TESTS() < 0;
}
// NOLINTEND
