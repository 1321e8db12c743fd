//go:build !amd64 || purego

package kernel

func vectorKernels() (kernels set, available bool) { return set{}, false }
