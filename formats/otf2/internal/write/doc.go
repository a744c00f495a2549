// Package write is the encoder of OTF2.
package write
