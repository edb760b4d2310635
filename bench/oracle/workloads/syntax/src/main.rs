//! Parses Rust source, prints it, searches the text and sends the matches through JSON.

use quote::ToTokens;
use serde_json::{json, Value};
use std::collections::BTreeMap;
use syn::visit::Visit;

#[derive(Default)]
struct Names(BTreeMap<String, u64>);

impl Visit<'_> for Names {
    fn visit_ident(&mut self, name: &syn::Ident) {
        *self.0.entry(name.to_string()).or_default() += 1;
    }
}

fn main() {
    let mut total = 0;
    for round in 0..12 {
        let source = include_str!("main.rs").replace("//!", "//").repeat(12);
        let file = syn::parse_file(&source).unwrap();
        let mut names = Names::default();
        names.visit_file(&file);
        let text = format!("{}\n{:?}", file.to_token_stream(), file.items);
        let pattern = regex::Regex::new(r"(\w+) (?:::|\.) ([a-z_]+)|sym: (\w{6,})").unwrap();
        let rows: Vec<Value> = pattern
            .captures_iter(&text)
            .enumerate()
            .map(|(at, found)| json!({"at": at as f64 / 7.0, "text": &found[0], "of": [round]}))
            .collect();
        let encoded = format!("{:#}", json!({"rows": rows, "names": names.0}));
        let decoded: Value = serde_json::from_str(&encoded).unwrap();
        total += decoded.to_string().len() + usize::from(file.clone() == file);
    }
    println!("{total}");
}
