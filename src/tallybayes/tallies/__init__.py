"""The statistics that training adds up. Each can be added and subtracted, and lies beside its kernels."""
