"""What people read: tables on the terminal, summary files, figures and the HTML report."""
