"""A cycle-accurate simulator, compiled from the netlist that also becomes Verilog and bitstreams.

    logic       one module's next state, as C++ without branches
    program     the whole design: equal modules become one loop over vectors
    compiler    the shared library, built once for each user
    machine     the design at its pins, fed whole arrays
    port        a core at its streams
    waveform    VCD

A core is hundreds of equal cells. CXXRTL and Verilator write out each of them, so they compile for
minutes and step the cells one by one. Here the code does not grow with the core's size.
"""
