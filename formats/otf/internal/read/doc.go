// Package read is the decoder of OTF.
package read
