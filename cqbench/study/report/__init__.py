"""The study's page, with its CSV files, figures and LaTeX tables."""
