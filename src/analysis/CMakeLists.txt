taut_layer(analysis taut_replay taut_table taut_format)
