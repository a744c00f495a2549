// Package kit is what decoders share.
package kit
