//go:build !linux

package main

func fitAddressSpace() {}
