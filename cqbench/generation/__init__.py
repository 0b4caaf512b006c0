"""Gets answers from a model, for any job: request bodies, batch files, and asking an endpoint."""
