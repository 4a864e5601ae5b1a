"""The classic benchmark generators."""

from orebody.synthetic.market import quest as quest
from orebody.synthetic.people import agrawal as agrawal
