"""The classic benchmark generators."""

from orebody.synthetic.market import quest as quest
