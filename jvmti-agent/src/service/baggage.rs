//! The members of a W3C `baggage` header that name a case, a request, and the call that sent it.

use br_index::trace::{CASE_KEY, MAX_CASE_ID_BYTES, REQUEST_KEY, TAKE_KEY, Take, WATCH};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::fmt;

const TRACE_KEY: &str = "br-trace";
const CAUSE_KEY: &str = "br-cause";

#[derive(PartialEq, Debug, Clone)]
pub struct Baggage {
    pub take: Take,
    pub request: String,
    pub trace: String,
    pub cause: Option<(u64, u32)>,
}

impl Baggage {
    pub fn of(case: String, take: &str) -> Self {
        Self { take: Take { case, take: take.into() }, request: String::new(), trace: String::new(), cause: None }
    }

    /// For the requests of no case, while tests are watching.
    pub fn watched() -> Self {
        Self::of(WATCH.into(), WATCH)
    }

    /// `None` if it names no case, or one whose id is too long. Of two members with one key, the later counts.
    pub fn parse(header: &str) -> Option<Self> {
        let member = |key: &str| {
            let mut members = header.rsplit(',').filter_map(|member| member.split(';').next()?.split_once('='));
            let value =
                percent_decode_str(members.find(|(name, _)| name.trim() == key)?.1.trim()).decode_utf8().ok()?;
            (1..=MAX_CASE_ID_BYTES).contains(&value.len()).then(|| value.into_owned())
        };
        let case = member(CASE_KEY)?;
        let cause = member(CAUSE_KEY).and_then(|cause| {
            let (span, call) = cause.split_once('.')?;
            u64::from_str_radix(span, 16).ok().zip(call.parse().ok())
        });
        let [take, request, trace] = [TAKE_KEY, REQUEST_KEY, TRACE_KEY].map(|key| member(key).unwrap_or_default());
        Some(Self { take: Take { case, take }, request, trace, cause })
    }
}

impl fmt::Display for Baggage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{CASE_KEY}={}", utf8_percent_encode(&self.take.case, NON_ALPHANUMERIC))?;
        for (key, value) in [(TAKE_KEY, &self.take.take), (REQUEST_KEY, &self.request), (TRACE_KEY, &self.trace)] {
            if !value.is_empty() {
                write!(f, ",{key}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))?;
            }
        }
        self.cause.map_or(Ok(()), |(span, call)| write!(f, ",{CAUSE_KEY}={span:x}.{call}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_case_is_found_among_other_members() {
        let case = |header| Baggage::parse(header).map(|baggage| baggage.take.case);
        assert_eq!(case("user=ada, br-case = pay%20twice;note=x ,tier=1").as_deref(), Some("pay twice"));
        assert_eq!(case("not-br-case=a,br-case="), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_survives(case in ".{1,40}", take in ".{0,9}", request in ".{0,9}", cause: Option<(u64, u32)>) {
            let baggage = Baggage { take: Take { case, take }, request, trace: String::new(), cause };
            let header = baggage.to_string();
            prop_assert!(header.bytes().all(|byte| byte.is_ascii_graphic()));
            prop_assert_eq!(Baggage::parse(&header), Some(baggage));
        }
    }
}
