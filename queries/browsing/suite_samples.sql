-- One row per matching suite or solution.
FROM chosen WHERE matches
