taut_layer(base Threads::Threads m)
