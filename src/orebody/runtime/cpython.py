"""Functions of CPython's stable ABI, for kernels that read or make Python's own objects.

An object is its address. The caller holds the GIL, between `take_gil` and `release_gil`.
"""

from typing import Any

from numba import types

_OBJECT = types.intp


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return types.ExternalFunction(name, result(*arguments))


take_gil = _function("PyGILState_Ensure", types.intc)
release_gil = _function("PyGILState_Release", types.void, types.intc)
error = _function("PyErr_Occurred", _OBJECT)
clear_error = _function("PyErr_Clear", types.void)
add_reference = _function("Py_IncRef", types.void, _OBJECT)
untrack = _function("PyObject_GC_UnTrack", types.void, _OBJECT)
list_size = _function("PyList_Size", types.intp, _OBJECT)
list_item = _function("PyList_GetItem", _OBJECT, _OBJECT, types.intp)
set_list_item = _function("PyList_SetItem", types.intc, _OBJECT, types.intp, _OBJECT)
new_tuple = _function("PyTuple_New", _OBJECT, types.intp)
tuple_item = _function("PyTuple_GetItem", _OBJECT, _OBJECT, types.intp)
set_tuple_item = _function("PyTuple_SetItem", types.intc, _OBJECT, types.intp, _OBJECT)
as_integer = _function("PyLong_AsLongLong", types.int64, _OBJECT)
as_utf8 = _function("PyUnicode_AsUTF8AndSize", types.intp, _OBJECT, types.CPointer(types.int64))
