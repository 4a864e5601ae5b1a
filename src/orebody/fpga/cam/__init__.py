"""Baker and Prasanna's bitmapped content-addressable memory, which counts Apriori's candidates."""
