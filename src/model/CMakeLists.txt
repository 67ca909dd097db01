taut_layer(model taut_base)
