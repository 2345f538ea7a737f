"""Train the small encoder-decoder that the package ships."""
