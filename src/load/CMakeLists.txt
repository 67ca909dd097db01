taut_layer(load taut_model taut_format taut_symbols)
