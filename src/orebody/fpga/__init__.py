"""Five FPGA cores in Amaranth, which mine as co-processors of the host.

    words       what goes in and out of a core
    core        what every core supplies: hardware, a software twin, a driver and a cycle formula
    port        how a driver reaches its core, be it simulated or on a board
    simulator   the hardware compiled to C++

Only `catalog` can be imported without Amaranth.
"""
