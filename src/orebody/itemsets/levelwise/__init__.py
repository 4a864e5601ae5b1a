"""Mining by levels: the frequent itemsets of size k give the candidates of size k + 1.

One driver repeats three steps, any of which an algorithm or a device may replace:

    generate   join and prune             `candidates`, and the hash filter of `hashing`
    count      the candidates' baskets    `pairs` for size 2, `itemsets.counting` after that
    reduce     the baskets that are left  nothing in Apriori; `trimming` and `hashing` in DHP
"""
