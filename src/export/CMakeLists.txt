taut_layer(export taut_model)
