taut_layer(unwind)
