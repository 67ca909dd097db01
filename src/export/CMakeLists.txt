taut_layer(export taut_sql taut_format taut_protobuf)
