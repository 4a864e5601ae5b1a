"""The depth-first engine, after Zaki's Eclat and Uno's LCM.

A *node* of the search is a frequent itemset with its *conditional database*: the rows that hold
it, cut down to the items that are still frequent there. Items are ranked from the commonest, and
an itemset is extended only by items that rank before its last, which are its *open* items.
As a database shrinks it changes form, one way only:

    lists     one item list for each row       many rare items
    bitmaps   one bit vector for each item     dense and shallow
    masks     one weighted word for each row   dense and deep
    totals    masks that count every item      the same, for maximal sets
    table     one counter for each subset      the last few items

Each form only counts and projects. What the counts mean is decided once, in `node`.
"""
