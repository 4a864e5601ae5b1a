"""A design as one C++ function, `tick`, in which equal modules are one loop."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from amaranth.hdl import Fragment, Signal, Value
from amaranth.hdl import _nir as nir
from amaranth.hdl._ir import PortDirection, build_netlist
from numpy.typing import NDArray

from orebody.data.arrays import Longs
from orebody.fpga.simulator.logic import WORD, Logic, Place, n_words, words_of

State = NDArray[np.uint32]

MOST_RUNS = 4
"""Equal modules that are wired in more ways than this look their addresses up in tables."""

_LOOPS = """{tables}
__attribute__((noinline)) static uint32_t step{n}(
const uint32_t *__restrict now, uint32_t *__restrict next, const uint32_t *__restrict memory) {{
LANES({most_lanes});
u32 writes = {{}};
_Pragma("GCC unroll 1") for (int start = 0; start < {n_instances}; start += lanes) {{
const int i = start < {n_instances} - lanes ? start : {n_instances} - lanes;
{lines}
}}
return any(writes);
}}
static void write{n}(const uint32_t *next, uint32_t *memory) {{
_Pragma("GCC unroll 1") for (int i = 0; i < {n_instances}; i++) {{
{write_lines}
}}
}}"""


class Probe(NamedTuple):
    """Where the state shows a signal, as it was before the last clock edge."""

    path: tuple[str, ...]
    width: int
    addresses: list[int]


class Program(NamedTuple):
    source: str
    state: State  # after a reset
    memory: State
    inputs: dict[str, list[int]]  # the addresses of each pin's words
    outputs: dict[str, list[int]]
    probes: list[Probe]


def program_of(
    design: Any, inputs: dict[str, Any], outputs: dict[str, Any], *, probed: bool = False
) -> Program:
    """Translate a design of one clock, with the signals that are its pins, of up to 64 bits.

    If `probed`, the state also shows every named signal.
    """
    ports = {name: (Value.cast(pin), PortDirection.Input) for name, pin in inputs.items()}
    ports |= {name: (Value.cast(pin), PortDirection.Output) for name, pin in outputs.items()}
    netlist = build_netlist(Fragment.get(design, None), ports)
    pins = {
        name: [Place(name, word) for word in range(n_words(len(pin)))]
        for name, (pin, _) in ports.items()
    }
    input_bits = {
        start + bit: (pins[name][bit // WORD], bit % WORD)
        for name, (start, width) in netlist.top.ports_i.items()
        if name in inputs
        for bit in range(width)
    }
    modules = [_logic_of(netlist, module, input_bits) for module in netlist.modules]
    for name, nets in netlist.top.ports_o.items():
        modules[0].keep(name, nets)
    signals = list(_named_signals(netlist)) if probed else []
    for module, path, nets in signals:
        modules[module].keep("/".join(path), nets)
    addresses = _lay_out(netlist, modules, [place for name in inputs for place in pins[name]])
    state = _first_state(netlist, addresses)
    memory = _first_memory(netlist, addresses)
    probes = [
        Probe(
            path,
            len(nets),
            [addresses[Place("/".join(path), word)] for word in range(len(words_of(nets)))],
        )
        for _, path, nets in signals
    ]
    ins, outs = (
        {name: [addresses[place] for place in pins[name]] for name in names}
        for names in (inputs, outputs)
    )
    return Program(_source(modules, addresses), state, memory, ins, outs, probes)


def _logic_of(netlist: Any, module: Any, inputs: dict[int, tuple[Place, int]]) -> Logic:
    logic = Logic(netlist.cells, inputs)
    for number in module.cells:
        cell = netlist.cells[number]
        if isinstance(cell, nir.FlipFlop):
            logic.keep(number, cell.data)
        elif isinstance(cell, nir.SyncReadPort):
            logic.read_memory(number)
        elif isinstance(cell, nir.SyncWritePort):
            logic.write_memory(number)
    return logic


def _named_signals(netlist: Any) -> Iterator[tuple[int, tuple[str, ...], Any]]:
    """Each signal's module, path and nets. It belongs to the innermost module that names it."""
    homes: dict[int, tuple[int, str, Signal]] = {}
    for number, module in enumerate(netlist.modules):
        for signal, name in module.signal_names.items():
            if name not in ("clk", "rst") and not name.startswith("$") and len(signal):
                homes[id(signal)] = number, name, signal
    for number, name, signal in homes.values():
        yield number, (*netlist.modules[number].name, name), netlist.signals[signal]
    for name, nets in netlist.top.ports_o.items():
        yield 0, ("pins", name), nets
    for name, (start, width) in netlist.top.ports_i.items():
        if name not in ("clk", "rst"):
            yield 0, ("pins", name), tuple(map(nir.Net, range(start, start + width)))


def _lay_out(netlist: Any, modules: list[Logic], inputs: list[Place]) -> dict[Place, int]:
    """Addresses at which one register of all the instances of a module lies side by side."""
    kinds = defaultdict(list)
    for module, logic in zip(netlist.modules, modules, strict=True):
        kinds[module.src_loc, len(logic.places)].append(logic.places)
    places = [place for kind in kinds.values() for row in zip(*kind, strict=True) for place in row]
    return {place: address for address, place in enumerate(places + inputs)}


def _split(number: int, width: int) -> list[int]:
    return [number >> shift & 2**WORD - 1 for shift in range(0, width, WORD)]


def _first_state(netlist: Any, addresses: dict[Place, int]) -> State:
    state = np.zeros(len(addresses), np.uint32)
    for number, cell in enumerate(netlist.cells):
        if isinstance(cell, nir.FlipFlop):
            width = len(cell.data)
            for word, bits in enumerate(_split(cell.init % 2**width, width)):
                state[addresses[Place(number, word)]] = bits
    return state


def _first_memory(netlist: Any, addresses: dict[Place, int]) -> State:
    """All memories, each with a row for every address. Adds their places to `addresses`."""
    pieces, start = [np.zeros(0, np.uint32)], 0
    for number, cell in enumerate(netlist.cells):
        if isinstance(cell, nir.Memory):
            rows = np.zeros((1 << (cell.depth - 1).bit_length(), n_words(cell.width)), np.uint32)
            if any(cell.init):
                rows[: cell.depth] = [_split(row % 2**cell.width, cell.width) for row in cell.init]
            addresses |= {Place(number, word): start + word for word in range(rows.shape[1])}
            pieces.append(rows.ravel())
            start += rows.size
    return np.concatenate(pieces)


def _source(modules: list[Logic], addresses: dict[Place, int]) -> str:
    groups = defaultdict(list)
    for logic in modules:
        holes = [addresses[hole] if isinstance(hole, Place) else hole for hole in logic.holes]
        if logic.places:
            groups["\n".join(logic.lines), "\n".join(logic.writes)].append(holes)
    functions, steps, writes = list[str](), [], []
    for (lines, write_lines), instances in groups.items():
        for run in _runs(np.array(instances, np.int64)):
            n = len(functions)
            functions.append(_functions(n, lines, write_lines, run))
            steps.append(f"const uint32_t writes{n} = step{n}(now, next, memory);")
            writes.append(f"if (writes{n}) write{n}(next, memory);")
    tick = "static void tick(const uint32_t *now, uint32_t *next, uint32_t *memory) {"
    return "\n".join([*functions, tick, *steps, *writes, "}", ""])


def _runs(holes: Longs) -> list[Longs]:
    """Cut a group's instances, one to a row, into runs in which each hole rises evenly."""
    runs, start = list[Longs](), 0
    while start < len(holes):
        rises = np.diff(holes[start:], axis=0)
        is_even = np.append((rises == rises[:1]).all(axis=1), False)
        length = int(is_even.argmin()) + 1
        length -= length == 2 < len(rises)  # Any two rise evenly, and the second may start a run.
        runs.append(holes[start : start + length])
        start += length
    return runs if len(runs) <= MOST_RUNS else [holes]


def _functions(n: int, lines: str, write_lines: str, holes: Longs) -> str:
    """The loops over a run's instances.

    The last vector overlaps the one before, for to step an instance twice does no harm.
    """
    tables, filled = dict[str, str](), []
    for column in holes.T:
        rises = set(np.diff(column).astype(np.int32).tolist()) or {0}
        if len(rises) == 1:
            rise = rises.pop()
            filled.append(f"Even<{rise}>{{{column[0]}u + uint32_t({rise}) * i}}")
        else:
            name = tables.setdefault(",".join(map(str, column)), f"table{n}_{len(tables)}")
            filled.append(f"({name} + i)")
    declared = [f"static const uint32_t {name}[] = {{{row}}};" for row, name in tables.items()]
    return _LOOPS.format(
        n=n,
        tables="\n".join(declared),
        n_instances=len(holes),
        most_lanes=1 << len(holes).bit_length() - 1,
        lines=lines.format(*filled),
        write_lines=write_lines.format(*filled),
    )
