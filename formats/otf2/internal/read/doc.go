// Package read is the decoder of OTF2.
package read
