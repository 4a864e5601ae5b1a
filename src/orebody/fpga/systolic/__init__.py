"""Baker and Prasanna's systolic array, which counts, joins and prunes for Apriori."""
