/* Symbols and labels become the names and signatures that users search for. */
#include "analyzer/symbols/names.h"
#include "analyzer/symbols/signature.h"
#include "analyzer/symbols/system_code.h"
#include "tests/unit/unit.h"

#include <string.h>

static void symbols_are_demangled(void **state G_GNUC_UNUSED)
{
    /* Symbol, name, and the signature where it differs from the name. */
    static const char *const cases[][3] = {
        {"f", "f"},
        {"_Zebra", "_Zebra"},
        {"_Read", "_Read"},
        {"lex.constprop.0.isra.0", "lex"},
        {"lex.part.3.cold", "lex"},
        {"lex.lto_priv.1", "lex"},
        {"lex.__uniq.123.llvm.456", "lex"},
        {"memcpy.inline", "memcpy"},
        {"nested.0", "nested"},
        {"main._omp_fn.1", "main._omp_fn.1"},
        {"open@@LIB_1.2", "open"},
        {"_Z3lexPKci.localalias", "lex", "lex(char const*, int)"},
        {"_Z5twiceIiET_S0_", "twice", "int twice<int>(int)"},
        {"_Z4pickIiEPFviEv", "pick", "void (*pick<int>())(int)"},
        {"_ZN3BoxIiED2Ev", "Box::~Box", "Box<int>::~Box()"},
        {"_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f", "(anonymous namespace)::f()"},
        {"_Z4textB5cxx11v", "text", "text[abi:cxx11]()"},
        {"_ZNK1AltIiEEbT_", "A::operator<", "bool A::operator< <int>(int) const"},
        {"_ZN1AlsIiEEvT_", "A::operator<<", "void A::operator<< <int>(int)"},
        {"_ZN1AgtIiEEbT_", "A::operator>", "bool A::operator><int>(int)"},
        {"_ZN1AptEv", "A::operator->", "A::operator->()"},
        {"_ZNO1AclEi", "A::operator()", "A::operator()(int) &&"},
        {"_ZNK1AcvPKcEv", "A::operator char const*", "A::operator char const*() const"},
        {"_ZN1Acv3BoxIiEEv", "A::operator Box", "A::operator Box<int>()"},
        {"_ZN1AcvPFviEEv", "A::operator void (*)(int)", "A::operator void (*)(int)()"},
        {"_ZNK1AcvPT_IiEEv", "A::operator int*", "A::operator int*<int>() const"},
        {"_ZNK1Acv3BoxIT_EIiEEv", "A::operator Box", "A::operator Box<int><int>() const"},
        {"_ZNK1AcvSt6vectorIT_SaIS1_EEIiEEv", "A::operator std::vector",
         "A::operator std::vector<int, std::allocator<int> ><int>() const"},
        {"_ZZNK1Acv3BoxIT_EIiEEvENKUlvE_clEv", "A::operator Box::{lambda#1}::operator()",
         "A::operator Box<int><int>() const::{lambda()#1}::operator()() const"},
        {"_Znam", "operator new[]", "operator new[](unsigned long)"},
        {"_Zli3_kmy", "operator\"\" _km", "operator\"\" _km(unsigned long long)"},
        {"_Z9operatorsv", "operators", "operators()"},
        {"_ZZ3runiENKUlcE0_clEc", "run::{lambda#2}::operator()",
         "run(int)::{lambda(char)#2}::operator()(char) const"},
        {"_ZZ3runiENUlcE_D2Ev", "run::{lambda#1}::~{lambda#1}",
         "run(int)::{lambda(char)#1}::~{lambda(char)#1}()"},
        {"_ZZ3runiENUl1AE0_C2EOS0_", "run::{lambda#2}::{lambda#2}",
         "run(int)::{lambda(A)#2}::{lambda(A)#2}({lambda(A)#2}&&)"},
        {"_ZN1AUt_D2Ev", "A::{unnamed type#1}::~{unnamed type#1}",
         "A::{unnamed type#1}::~{unnamed type#1}()"},
        {"_ZZZ3runiENKUlvE_clEvEN2A_D2Ev", "run::{lambda#1}::operator()::A_::~A_",
         "run(int)::{lambda()#1}::operator()() const::A_::~A_()"},
        {"_ZThn8_N1B1fEv", "non-virtual thunk to B::f", "non-virtual thunk to B::f()"},
        {"_ZN3app5parse17h0123456789abcdefE", "app::parse"},
        {"_ZN37_$LT$app..A$u20$as$u20$app..Shape$GT$4area17h0123456789abcdefE",
         "<app::A as app::Shape>::area"},
        {"_RINvCs1234_3app5twicelEB2_", "app::twice", "app::twice::<i32>"},
        {"__solver_MOD_step", "solver::step"},
        {"MAIN__", "MAIN__"},
        {"caf\xe9", "caf\xef\xbf\xbd"},
    };
    g_autoptr(Catalog) catalog = catalog_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct function function = {0}, dumped = {0};
        names_from_symbol(catalog, &function, cases[i][0]);
        assert_string_equal(function.name, cases[i][1]);
        assert_string_equal(function.signature, cases[i][2] ? cases[i][2] : cases[i][1]);
        /* A dumped trace must read back to the same names. */
        names_from_label(catalog, &dumped, function.signature);
        assert_string_equal(dumped.name, function.name);
        assert_string_equal(dumped.signature, function.signature);
    }
}

static void labels_are_shortened_only_if_like_cxx(void **state G_GNUC_UNUSED)
{
    /* Label, and the name where it differs. */
    static const char *const cases[][2] = {
        {"_Z3lexv", "lex"},
        {"const char *ns::lex(int)", "ns::lex"},
        {"std::vector<int>::size", "std::vector::size"},
        {"decltype ({parm#1}->x) get<A*>(A*)", "get"},
        {"std::enable_if<(1)<(2), void>::type f<1>()", "f"},
        {"Sorter<&A::operator< >::run()", "Sorter::run"},
        {"GET /index.html"},
        {"load the file"},
        {"load (slow)"},
        {"load (slow path)"},
        {"step(1) of two"},
        {"<module>"},
        {"f.<locals>.g"},
        {"a < b"},
        {"open("},
        {"JS:*fib app.js:1:13"},
        {"user@host"},
        {"phase.1"},
        {"app+0x1139"},
        {"_Z3lexv twice"},
        {"operator"},
        {""},
    };
    g_autoptr(Catalog) catalog = catalog_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct function function = {0};
        names_from_label(catalog, &function, cases[i][0]);
        assert_string_equal(function.name, cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

static void any_text_has_a_name_no_longer_than_itself(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = {"operator", "<",     ">",          "(",     ")", "{",
                                         "}",        "[abi:", "]",          " ",     "*", "a",
                                         "::",       "-",     "decltype (", "<impl "};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 100000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i <= round % 10; i++)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *exact = g_strdup(text->str);
        g_autofree char *name = signature_name(exact);
        assert_in_range(strlen(name), 1, text->len);
    }
}

static void long_symbol_is_demangled(void **state G_GNUC_UNUSED)
{
    g_autoptr(Catalog) catalog = catalog_new();
    g_autofree char *word = g_strnfill(5000, 'x');
    g_autofree char *symbol = g_strdup_printf("_Z1f5000%s", word);
    struct function function = {0};
    names_from_symbol(catalog, &function, symbol);
    assert_string_equal(function.name, "f");
    assert_int_equal(strlen(function.signature), 5003);
}

static void symbol_that_doubles_at_each_step_is_its_own_signature(void **state G_GNUC_UNUSED)
{
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);
    struct function function = {0};
    names_from_symbol(catalog, &function, symbol->str);
    assert_string_equal(function.name, "f");
    assert_string_equal(function.signature, symbol->str);
}

static bool is_system(const char *name, const char *file)
{
    return system_code_includes(&(struct function){.name = name, .signature = name, .file = file});
}

static void only_the_languages_libraries_are_system_code(void **state G_GNUC_UNUSED)
{
    assert_true(is_system("f", "/opt/llvm/include/c++/v1/vector"));
    assert_true(is_system("f", "/usr/include/x86_64-linux-gnu/bits/stdio.h"));
    assert_true(is_system("f", "/usr/include/stdlib.h"));
    assert_true(is_system("f", "/usr/lib/gcc/x86_64-linux-gnu/12/include/emmintrin.h"));
    assert_true(is_system("std::move", NULL));
    assert_false(is_system("std::hash::operator()", "/src/app/key.h"));
    assert_false(is_system("f", "/usr/include/stb/stb_image.h"));
    assert_false(is_system("f", "/usr/include/xxhash.h"));
    assert_false(is_system("f", "/src/app/include/sys/queue.h"));
    assert_false(is_system("stdio_open", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_demangled),
        cmocka_unit_test(labels_are_shortened_only_if_like_cxx),
        cmocka_unit_test(any_text_has_a_name_no_longer_than_itself),
        cmocka_unit_test(long_symbol_is_demangled),
        cmocka_unit_test(symbol_that_doubles_at_each_step_is_its_own_signature),
        cmocka_unit_test(only_the_languages_libraries_are_system_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
