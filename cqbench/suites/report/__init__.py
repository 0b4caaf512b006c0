"""What people read about test suites and solutions."""
