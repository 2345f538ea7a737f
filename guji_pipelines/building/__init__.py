"""Build pipelines: assemble the embedded model, score it, and write training configs."""
