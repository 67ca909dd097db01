taut_layer(replay taut_model)
