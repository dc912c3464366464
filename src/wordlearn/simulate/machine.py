"""The few operations that let one compiled loop run any model, whatever its memory holds.

A learner's memory is stored in one row of a table of bytes: the tuple itself, then each array's
contents. The loop can therefore copy a learner without knowing its type, and calls a model's
steps by their addresses. `steps` says what each operation means, in plain Python.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic

WORD = ir.IntType(64)


@intrinsic
def call(_: Any, step: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        shape = convention.get_function_type(types.int64, kinds)
        function = builder.inttoptr(args[0], shape.as_pointer())
        values = cgutils.unpack_tuple(builder, args[1])
        status, result = convention.call_function(builder, function, types.int64, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(step, arguments), emit


@intrinsic
def refer_to(_: Any, learners: Any) -> Any:
    """Passing an address for forty words of arrays saves most of the cost of a `call`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once_value(builder, args[0]), WORD)

    return types.int64(learners), emit


def dereferencer(kind: Any) -> Any:
    """`dereference` for this kind of value."""

    @intrinsic
    def dereference(_: Any, reference: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = builder.load(
                builder.inttoptr(args[0], context.get_value_type(kind).as_pointer())
            )
            return _each_array(context, builder, kind, value, _borrow)[0]

        return kind(types.int64), emit

    return dereference


@intrinsic
def part(_: Any, values: Any, first: Any, last: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(values)(context, builder, args[0])
        data, length = builder.gep(whole.data, [args[1]]), builder.sub(args[2], args[1])
        return _view(context, builder, values, data, length)

    return values(values, types.int64, types.int64), emit


@intrinsic
def row(_: Any, table: Any, k: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data, width = _row(context, builder, table, *args)
        return _view(context, builder, signature.return_type, data, width)

    return table.copy(ndim=1)(table, types.int64), emit


@intrinsic
def clone(_: Any, memories: Any, streams: Any, source: Any, target: Any, room: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        old, new = (_row(context, builder, memories, args[0], k)[0] for k in args[2:4])
        cgutils.raw_memcpy(builder, new, old, args[4], 1)
        return context.get_dummy_value()

    return types.none(memories, streams, types.int64, types.int64, types.int64), emit


@intrinsic
def store(_: Any, memories: Any, k: Any, memory: Any) -> Any:
    """It is copied only if it fits; either way, the room that it needs is returned."""
    _require_arrays(memory)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        base, width = _row(context, builder, memories, *args[:2])
        room = _each_array(context, builder, memory, args[2], lambda *_: None)[1]

        def copy(array: Any, offset: Any, size: Any) -> None:
            cgutils.raw_memcpy(builder, builder.gep(base, [offset]), array.data, size, 1)

        with builder.if_then(builder.icmp_signed("<=", room, width), likely=True):
            builder.store(args[2], builder.bitcast(base, args[2].type.as_pointer()), align=8)
            _each_array(context, builder, memory, args[2], copy)
        return room

    return types.int64(memories, types.int64, memory), emit


def loader(start: Any, arguments: tuple) -> Any:
    """`load` for the kind of memory that `start` returns."""

    @intrinsic
    def load(typing: Any, memories: Any, streams: Any, k: Any) -> Any:
        kind = typing.resolve_function_type(typeof(start), arguments, {}).return_type

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            base, _ = _row(context, builder, memories, args[0], args[2])
            every = context.make_array(streams)(context, builder, args[1])
            place = builder.bitcast(base, context.get_value_type(kind).as_pointer())

            def point(array: Any, offset: Any, size: Any) -> None:
                data = builder.bitcast(builder.gep(base, [offset]), array.data.type)
                if array._fe_type == streams:  # it may be `size.rng`, which must stay the learner's
                    first, kept = (builder.ptrtoint(a.data, WORD) for a in (every, array))
                    length = builder.mul(every.nitems, every.itemsize)
                    is_stream = builder.icmp_unsigned("<", builder.sub(kept, first), length)
                    data = builder.select(is_stream, builder.gep(every.data, [args[2]]), data)
                array.data = data
                _borrow(array)

            return _each_array(context, builder, kind, builder.load(place, align=8), point)[0]

        return kind(memories, streams, types.int64), emit

    return load


def named_as(kind: Any) -> Any:
    """`by_name` for this kind of named tuple of floats."""

    @intrinsic
    def by_name(_: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            data = context.make_array(values)(context, builder, args[0]).data
            loaded = [builder.load(builder.gep(data, [WORD(i)])) for i in range(len(kind))]
            return context.make_tuple(builder, kind, loaded)

        return kind(values), emit

    return by_name


def _borrow(array: Any, *_: Any) -> None:
    """Let an array go without counting references to its data."""
    array.meminfo, array.parent = array.meminfo.type(None), array.parent.type(None)


def _require_arrays(kind: Any) -> None:
    if isinstance(kind, types.BaseTuple):
        for member in kind.types:  # type: ignore[attr-defined]
            _require_arrays(member)
    elif not (
        kind.layout in "CF"
        if isinstance(kind, types.Array)
        else isinstance(kind, types.Number | types.Boolean)
    ):
        raise TypingError(f"start must return whole arrays, or tuples of them, not {kind}")


def _each_array(
    context: Any, builder: Any, kind: Any, memory: Any, visit: Callable, offset: Any = None
) -> tuple[Any, Any]:
    """Visit each array, with its place in the row and its size. Returns the memory and its end."""
    if offset is None:
        offset = WORD(-(-context.get_abi_sizeof(context.get_value_type(kind)) // 32) * 32)
    if isinstance(kind, types.BaseTuple):
        for i, member in enumerate(kind.types):  # type: ignore[attr-defined]
            value = builder.extract_value(memory, i)
            value, offset = _each_array(context, builder, member, value, visit, offset)
            memory = builder.insert_value(memory, value, i)
    elif isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, memory)
        visit(array, offset, size := builder.mul(array.nitems, array.itemsize))
        padded = builder.and_(builder.add(size, WORD(31)), WORD(-32))
        memory, offset = array._getvalue(), builder.add(offset, padded)
    return memory, offset


def _row(context: Any, builder: Any, kind: Any, table: Any, k: Any) -> tuple[Any, Any]:
    array = context.make_array(kind)(context, builder, table)
    width = builder.extract_value(array.shape, 1)
    return builder.gep(array.data, [builder.mul(k, width)]), width


def _view(context: Any, builder: Any, kind: Any, data: Any, length: Any) -> Any:
    """An array that borrows its data, and so costs no counting of references."""
    view = context.make_array(kind)(context, builder)
    size = WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    context.populate_array(
        view, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return view._getvalue()
