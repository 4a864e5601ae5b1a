"""What text means: missing values, true and false, numbers and dates."""
