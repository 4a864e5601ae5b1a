"""A core on a real chip, at the far end of a serial line.

frames     the bytes of requests and replies
uart       bytes to and from the pins
link       the hardware that checks requests and writes replies
buffers    the replay buffer before the core, and the outbox after it
shell      all of these around a core
ulx3s      the shell on a board, with its clock and pins
flow       from there to a bitstream
port       the host's end of the line
"""
