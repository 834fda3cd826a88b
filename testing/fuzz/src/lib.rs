//! What the fuzz targets share.

/// A size for chunks that the fuzzer can steer, while real samples stay valid inputs.
pub fn chunk_size(input: &[u8]) -> usize {
    1 + input.len() % 97
}
