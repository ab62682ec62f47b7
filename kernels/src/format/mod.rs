//! The encrypted file's own work: tags, HMACs and whole segments. `docs/file-format.md` has the
//! bytes. GMAC, HMAC and HKDF are AWS-LC's.

pub mod segment;
pub mod tags;
