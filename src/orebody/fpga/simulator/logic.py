"""The next state of one module, as C++ statements on the vectors of `lanes.cpp`.

State is kept in words of 32 bits. Logic is traced back from a module's registers until it meets
registers again, its own or another's. So modules can be stepped in any order.
"""

from itertools import groupby
from typing import Any, NamedTuple

from amaranth.hdl import _nir as nir

WORD = 32
Nets = tuple[Any, ...]

_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")


class Place(NamedTuple):
    """One word of a register, a pin or a probe; or of a memory's first row."""

    owner: int | str  # a cell's number, or a name
    word: int = 0


def words_of(nets: Nets) -> list[Nets]:
    return [nets[start : start + WORD] for start in range(0, len(nets), WORD)]


def n_words(width: int) -> int:
    return -(-width // WORD)


def _span(width: int) -> int:
    """The bits of the narrowest type that holds a value."""
    if width > 2 * WORD:
        raise NotImplementedError(f"Cannot simulate arithmetic on {width} bits")
    return WORD if width <= WORD else 2 * WORD


def _where(condition: str, span: int = WORD) -> str:
    """All ones in the lanes where a comparison holds."""
    return f"AS(u{span}, {condition})"


class Logic:
    """The statements of one module. `writes` are to run once every module's `lines` have.

    Each number that could differ between two instances, be it an address or a constant, is left
    out as `{n}` and kept in `holes`. Equal modules therefore have equal text.
    """

    def __init__(self, cells: list[Any], inputs: dict[int, tuple[Place, int]]) -> None:
        self._cells, self._inputs = cells, inputs
        self.lines: list[str] = []
        self.writes: list[str] = []
        self.holes: list[int | Place] = []
        self.places: list[Place] = []
        self._values: dict[Nets, str] = {}
        self._outputs: dict[tuple[int, int], str] = {}

    def keep(self, owner: int | str, nets: Nets) -> None:
        """Make a value part of the next state."""
        for word, piece in enumerate(words_of(nets)):
            self._store(Place(owner, word), self._value(piece))

    def read_memory(self, number: int) -> None:
        """A synchronous read port, which sees this cycle's writes where it is transparent."""
        port = self._cells[number]
        for word in range(n_words(port.width)):
            row = self._row(port, word)
            for writer in (self._cells[other] for other in port.transparent_for):
                same = _where(f"{self._value(writer.addr)} == {self._value(port.addr)}")
                new = self._value(words_of(writer.data)[word])
                row = self._blend(f"({same} & {self._enabled(writer, word)})", new, row)
            old = self._load(Place(number, word))
            self._store(Place(number, word), self._blend(f"-{self._value((port.en,))}", row, old))

    def write_memory(self, number: int) -> None:
        """A write port. What it writes waits in the next state until all reads are done."""
        port = self._cells[number]
        address = self._store(Place(f"{number}.address"), self._value(port.addr))
        for word, piece in enumerate(words_of(port.data)):
            enabled = self._enabled(port, word)
            self.lines.append(f"writes |= {enabled};")
            bits = self._store(Place(f"{number}.bits", word), enabled)
            new = self._store(Place(number, word), self._value(piece))
            first = self._hole(Place(port.memory, word))
            row = f"memory[{first}[0] + {address} * {n_words(len(port.data))}]"
            self.writes.append(f"if ({bits}) {row} ^= ({row} ^ {new}) & {bits};")

    def _hole(self, number: int | Place) -> str:
        self.holes.append(number)
        return f"{{{len(self.holes) - 1}}}"

    def _let(self, expression: str, span: int = WORD) -> str:
        self.lines.append(f"const u{span} t{len(self.lines)} = {expression};")
        return f"t{len(self.lines) - 1}"

    def _store(self, place: Place, value: str) -> str:
        """Returns how `writes` can read the value."""
        self.places.append(place)
        hole = self._hole(place)
        self.lines.append(f"store(next, {hole}, {value});")
        return f"next[{hole}[0]]"

    def _load(self, place: Place) -> str:
        return self._let(f"load<u32>(now, {self._hole(place)})")

    def _blend(self, mask: str, chosen: str, other: str) -> str:
        return self._let(f"{other} ^ (({chosen} ^ {other}) & {mask})")

    def _row(self, port: Any, word: int) -> str:
        first = f"spread<u32>({self._hole(Place(port.memory, word))})"
        address = f"{first} + {self._value(port.addr)} * {n_words(port.width)}"
        return self._let(f"load<u32>(memory, {address})")

    def _enabled(self, port: Any, word: int) -> str:
        """The bits that a port writes. Rows past the depth exist, but stay zero."""
        inside = _where(f"{self._value(port.addr)} < {self._cells[port.memory].depth}")
        return self._let(f"{self._value(words_of(port.en)[word])} & {inside}")

    def _value(self, nets: Nets) -> str:
        """The name of a variable that holds these bits, and zeros above them."""
        if nets not in self._values:
            span = _span(len(nets))
            if span == WORD:
                terms = self._terms(nets)
            else:
                words = enumerate(map(self._value, words_of(nets)))
                terms = [f"AS(u64, {name}) << {WORD * word}" for word, name in words]
            self._values[nets] = self._let(" | ".join(terms) or "u32()", span)
        return self._values[nets]

    def _terms(self, nets: Nets) -> list[str]:
        """The bits of one word as runs, each a slice of a variable or one bit repeated."""
        constant, shifts = 0, dict[tuple[str, int], int]()
        start = 0
        for net, copies in groupby(nets):
            mask = ((1 << len(list(copies))) - 1) << start
            if net in (0, 1) or (net.cell == 0 and net.bit not in self._inputs):
                constant |= mask * (net == 1)  # The reset is never asserted.
            else:
                name, bit = self._source(net)
                key = (name, bit - start) if mask == 1 << start else (f"-({name} >> {bit} & 1)", 0)
                shifts[key] = shifts.get(key, 0) | mask
            start = mask.bit_length()
        terms = [
            f"({name} {'>>' if shift >= 0 else '<<'} {abs(shift)} & {mask}u)"
            for (name, shift), mask in shifts.items()
        ]
        has_constants = sum(shifts.values()) != (1 << len(nets)) - 1
        return [*terms, f"spread<u32>({self._hole(constant)})"] if has_constants else terms

    def _source(self, net: Any) -> tuple[str, int]:
        """The variable that holds a net, and its bit there."""
        number, cell = net.cell, self._cells[net.cell]
        if isinstance(cell, nir.PriorityMatch):
            if (number, 0) not in self._outputs:
                self._prioritise(number)
            return self._outputs[number, net.bit], 0
        if number == 0:
            place, bit = self._inputs[net.bit]
            key = 0, net.bit - bit
        else:
            word, bit = divmod(net.bit, WORD)
            key = place = Place(number, word)  # type: ignore[assignment]
        if key not in self._outputs:
            if isinstance(cell, nir.Top | nir.FlipFlop | nir.SyncReadPort):
                self._outputs[key] = self._load(place)
            else:
                self._outputs[key] = self._compute(cell, place.word)
        return self._outputs[key], bit

    def _prioritise(self, number: int) -> None:
        """The first case of a switch that matches."""
        cell = self._cells[number]
        free = self._value((cell.en,))
        for bit, net in enumerate(cell.inputs):
            taken = self._outputs[number, bit] = self._let(f"{free} & {self._value((net,))}")
            free = self._let(f"{free} ^ {taken}")

    def _compute(self, cell: Any, word: int) -> str:
        """One word of a cell's output. The bits above its width are left undefined."""
        if isinstance(cell, nir.AsyncReadPort):
            return self._row(cell, word)
        if isinstance(cell, nir.AssignmentList):
            return self._assigned(cell, word)
        if isinstance(cell, nir.Matches):
            matches = [self._matches(cell.value, pattern) for pattern in cell.patterns]
            return self._let(" | ".join(matches) or "u32()")
        if isinstance(cell, nir.Part):
            return self._part(cell, word)
        if not isinstance(cell, nir.Operator):
            raise NotImplementedError(f"Cannot simulate a cell of kind {type(cell).__name__}")
        if cell.operator not in ("m", "~", "&", "|", "^"):
            return self._let(
                f"AS(u32, ({self._arithmetic(cell.operator, *cell.inputs)}) >> {WORD * word})"
            )
        operands = cell.inputs[cell.operator == "m" :]
        names = [self._value(words_of(nets)[word]) for nets in operands]
        if cell.operator == "m":
            return self._blend(f"-{self._value(cell.inputs[0])}", *names)
        return self._let(f" {cell.operator} ".join(["", *names][-2:]))

    def _assigned(self, cell: Any, word: int) -> str:
        default = words_of(cell.default)[word]
        name = self._value(default)
        for assignment in cell.assignments:
            start = assignment.start - WORD * word
            low, high = max(start, 0), min(start + len(assignment.value), len(default))
            if low < high:
                new = f"{self._value(assignment.value[low - start : high - start])} << {low}"
                bits = 2**WORD - 1 if high - low == len(default) else (1 << high) - (1 << low)
                name = self._blend(f"-{self._value((assignment.cond,))} & {bits}u", new, name)
        return name

    def _matches(self, nets: Nets, pattern: str) -> str:
        fixed = [(net, bit) for net, bit in zip(nets, pattern[::-1], strict=True) if bit != "-"]
        wanted = self._value(tuple(int(bit) for _, bit in fixed))
        return _where(f"{self._value(tuple(net for net, _ in fixed))} == {wanted}")

    def _part(self, cell: Any, word: int) -> str:
        """A slice at a varying offset, as a choice among the slices that there are."""
        padding = (cell.value[-1] if cell.value_signed else 0,) * WORD
        offset, name = self._value(cell.offset), self._value(padding)
        starts = range(WORD * word, len(cell.value), cell.stride)
        for number, start in enumerate(starts[: 1 << len(cell.offset)]):
            bits = (*cell.value[start:], *padding)[: min(cell.width, WORD)]
            name = self._blend(_where(f"{offset} == {number}"), self._value(bits), name)
        return name

    def _signed(self, nets: Nets) -> str:
        span = _span(len(nets))
        return f"AS(i{span}, {self._value((*nets, *nets[-1:] * (span - len(nets))))})"

    def _arithmetic(self, operator: str, *operands: Nets) -> str:
        if operator in ("b", "r|", "r&", "r^"):
            return self._reduced(operator, operands[0])
        width, span = len(operands[0]), _span(len(operands[0]))
        a, b = self._value(operands[0]), self._value(operands[-1])
        if operator in ("+", "-", "*"):
            return f"{a} {operator} {b}" if len(operands) == 2 else f"-{a}"
        if operator in ("<<", "u>>", "s>>"):
            near, amount = _where(f"{b} < {width}", span), f"AS(u{span}, {b})"
            if operator == "s>>":
                amount = f"AS(i{span}, ({amount} | ~{near}) & {span - 1})"
                return f"{self._signed(operands[0])} >> {amount}"
            return f"{a} {operator[-2:]} ({amount} & {near}) & {near}"
        if operator in ("u//", "u%"):
            is_zero = _where(f"{b} == 0", span)
            return f"{a} {operator[1]} ({b} - {is_zero}) & ~{is_zero}"
        if operator.lstrip("us") not in _COMPARISONS:
            raise NotImplementedError(f"Cannot simulate the operator {operator}")
        if operator[0] == "s":
            a, b = map(self._signed, operands)
        return f"{a} {operator.lstrip('us')} {b}"

    def _reduced(self, operator: str, nets: Nets) -> str:
        words = [(self._value(word), (1 << len(word)) - 1) for word in words_of(nets) or [()]]
        if operator == "r&":
            return f"({' | '.join(f'({name} ^ {ones}u)' for name, ones in words)}) == 0"
        if operator != "r^":
            return f"({' | '.join(name for name, _ in words)}) != 0"
        parity = self._let(" ^ ".join(name for name, _ in words))
        for shift in (16, 8, 4, 2, 1):
            parity = self._let(f"{parity} ^ {parity} >> {shift}")
        return parity
