taut_layer(instrument taut_base)
