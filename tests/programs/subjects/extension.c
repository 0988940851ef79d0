/* A Python extension module with one function. */
#include <Python.h>

#include "tests/programs/program.h"

LEAF(crunch)

TRACED PyObject *compute(PyObject *module, PyObject *unused)
{
    CHECK(module && !unused);
    crunch();
    return PyLong_FromLong(42);
}

__attribute__((no_instrument_function)) PyMODINIT_FUNC PyInit_extension(void)
{
    static PyMethodDef methods[] = {{"compute", compute, METH_NOARGS, NULL}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "extension",
                                 .m_methods = methods};
    return PyModule_Create(&module);
}
