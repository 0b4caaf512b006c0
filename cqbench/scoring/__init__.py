"""Static scoring: its input, its worker, its tables, its results files and its report."""
