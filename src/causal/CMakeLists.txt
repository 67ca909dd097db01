taut_layer(causal taut_analysis taut_load taut_record)
