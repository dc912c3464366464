"""The few operations that let one compiled loop run any model, whatever its memory holds.

A learner's memory is stored in one row of a table of bytes: the tuple itself, then each array's
contents. The loop can therefore copy a learner without knowing its type, and calls a model's
steps by their addresses. `steps` says what each operation means, in plain Python.

The second half is a number with eight lanes, for the operations of `models/lanes.py`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from wordlearn.models.lanes import LANES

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


def storer(number: Any) -> Any:
    """`store`, which makes each float a `number`. It returns the room that the memory needs."""

    @intrinsic
    def store(_: Any, memories: Any, k: Any, memory: Any) -> Any:
        _require_arrays(memory)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            base, width = _row(context, builder, memories, *args[:2])

            def widens(array: Any) -> bool:
                return number == FLOATS and array._fe_type.dtype == types.float64

            def widen(array: Any, *_: Any) -> None:
                if widens(array):
                    strides = cgutils.unpack_tuple(builder, array.strides)
                    wider = [builder.mul(stride, WORD(LANES)) for stride in strides]
                    array.strides = cgutils.pack_array(builder, wider, WORD)
                    array.itemsize = builder.mul(array.itemsize, WORD(LANES))

            def copy(array: Any, offset: Any, size: Any) -> None:
                place = builder.gep(base, [offset])
                if not widens(array):
                    cgutils.raw_memcpy(builder, place, array.data, size, 1)
                    return
                place = builder.bitcast(place, context.get_value_type(FLOATS).as_pointer())
                with cgutils.for_range(builder, array.nitems) as cell:
                    value = builder.load(builder.gep(array.data, [cell.index]))
                    lanes = context.cast(builder, value, types.float64, FLOATS)
                    builder.store(lanes, builder.gep(place, [cell.index]), align=8)

            value = _each_array(context, builder, memory, args[2], widen)[0]
            room = _each_array(context, builder, memory, value, lambda *_: None)[1]
            with builder.if_then(builder.icmp_signed("<=", room, width), likely=True):
                builder.store(value, builder.bitcast(base, value.type.as_pointer()), align=8)
                _each_array(context, builder, memory, value, copy)
            return room

        return types.int64(memories, types.int64, memory), emit

    return store


def loader(start: Any, arguments: tuple) -> Any:
    """`load` for the kind of memory that `start` returns."""

    @intrinsic
    def load(typing: Any, memories: Any, streams: Any, k: Any) -> Any:
        kind = typing.resolve_function_type(typeof(start), arguments, {}).return_type
        if arguments[-1].dtype == FLOATS:
            kind = in_lanes(kind)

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
            places = (builder.gep(data, [WORD(i)]) for i in range(len(kind)))
            loaded = [builder.load(place, align=8) for place in places]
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


class Lanes(types.Type):
    """Eight numbers that are computed at once. One number converts to it, by filling every lane."""

    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"lanes({element})")

    def can_convert_from(self, _: Any, other: Any) -> Any:
        single = types.Boolean if self.element == types.boolean else types.Number
        return Conversion.safe if isinstance(other, single) else None

    def unify(self, typing: Any, other: Any) -> Any:
        return None if self.can_convert_from(typing, other) is None else self


FLOATS, INTEGERS, TRUTHS = map(Lanes, (types.float64, types.int64, types.boolean))


def in_lanes(kind: Any) -> Any:
    """This kind of array, or tuple of them, with eight lanes for each float."""
    if isinstance(kind, types.BaseTuple):
        members = [in_lanes(member) for member in kind.types]  # type: ignore[attr-defined]
        return types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))
    if isinstance(kind, types.Array) and kind.dtype == types.float64:
        return types.Array(FLOATS, kind.ndim, kind.layout, aligned=False)
    return kind


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


@lower_cast(types.Boolean, Lanes)
@lower_cast(types.Number, Lanes)
def _fill_lanes(context: Any, builder: Any, source: Any, kind: Lanes, value: Any) -> Any:
    value = context.cast(builder, value, source, kind.element)
    lanes = ir.Constant(context.get_value_type(kind), None)
    for lane in range(LANES):
        lanes = builder.insert_element(lanes, value, WORD(lane))
    return lanes


def _define_operator(name: str, instructions: dict[Lanes, Callable], result: Any = None) -> None:
    """For lanes with lanes or with a number, by the instruction for that kind of lanes."""

    def lanes_among(*kinds: Any) -> Any:
        return next((kind for kind in kinds if kind in instructions), None)

    def typer(a: Any, b: Any) -> Any:
        kind = lanes_among(a, b)
        return None if kind is None else result or kind

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = lanes_among(*signature.args)
        pairs = zip(args, signature.args, strict=True)
        return instructions[kind](builder, *(context.cast(builder, *pair, kind) for pair in pairs))

    for spelling in (name, f"i{name}"):  # the second is as in +=
        if function := getattr(operator, spelling, None):
            type_callable(function)(lambda _: typer)
            for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
                lower_builtin(function, *operands)(emit)


def _comparison(sign: str) -> Callable:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _extreme(sign: str) -> Callable:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, b, a), b, a)


def _primitive(result: Any, kinds: tuple, instruction: Callable) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return instruction(builder, *args)

    typers = (
        lambda _, a: (result(*kinds), emit),
        lambda _, a, b: (result(*kinds), emit),
        lambda _, a, b, c: (result(*kinds), emit),
    )
    return intrinsic(typers[len(kinds) - 1])


_Builder = ir.IRBuilder
_DOUBLES, _WORDS, _HALVES = (
    ir.VectorType(t, LANES) for t in (ir.DoubleType(), WORD, ir.IntType(32))
)
_define_operator("add", {FLOATS: _Builder.fadd})
_define_operator("sub", {FLOATS: _Builder.fsub, INTEGERS: _Builder.sub})
_define_operator("mul", {FLOATS: _Builder.fmul})
_define_operator("truediv", {FLOATS: _Builder.fdiv})
_define_operator("lshift", {INTEGERS: _Builder.shl})
_define_operator("rshift", {INTEGERS: _Builder.ashr})
for _name, _sign in {"eq": "==", "lt": "<", "gt": ">", "ge": ">="}.items():
    _define_operator(_name, {FLOATS: _comparison(_sign)}, TRUTHS)

CHOICES = {
    "where": _primitive(FLOATS, (TRUTHS, FLOATS, FLOATS), _Builder.select),
    "anywhere": _primitive(
        types.boolean,
        (TRUTHS,),
        lambda b, x: cgutils.is_true(b, b.bitcast(x, ir.IntType(LANES))),
    ),
}
ARITHMETIC = {
    "max": _primitive(FLOATS, (FLOATS, FLOATS), _extreme(">")),
    "min": _primitive(FLOATS, (FLOATS, FLOATS), _extreme("<")),
    "abs": _primitive(FLOATS, (FLOATS,), lambda b, x: _extreme(">")(b, x, b.fneg(x))),
    "bits_of": _primitive(INTEGERS, (FLOATS,), lambda b, x: b.bitcast(x, _WORDS)),
    "from_bits": _primitive(FLOATS, (INTEGERS,), lambda b, n: b.bitcast(n, _DOUBLES)),
    "truncated": _primitive(INTEGERS, (FLOATS,), lambda b, x: b.sext(b.fptosi(x, _HALVES), _WORDS)),
    "as_float": _primitive(
        FLOATS, (INTEGERS,), lambda b, n: b.sitofp(b.trunc(n, _HALVES), _DOUBLES)
    ),
}
