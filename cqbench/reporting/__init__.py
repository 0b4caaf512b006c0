"""What the reports of all jobs share: tables, cells, templates and the output folder."""
