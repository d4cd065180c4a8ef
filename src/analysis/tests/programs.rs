//! The results of irstep's passes, against the real compilers'.

use crate::analysis::Programs;
use crate::session::Request;
use crate::testing::{corpus_files, read, result};
use crate::text::Source;
use std::path::Path;

/// A file, with its closing calls marked if it has any.
fn source(path: &str) -> Source {
    let marked = path.replace(".flambda", ".marked.flambda");
    Source::new(
        path,
        &read(if Path::new(&marked).exists() {
            &marked
        } else {
            path
        }),
    )
}

#[test]
#[ignore = "needs the corpus"]
fn no_output_differs_from_the_real_compilers() {
    for (folder, dialect, pipeline, pairs) in [
        (
            "flambda/lift-lets",
            "flambda",
            "lift-lets:closures=constant",
            45,
        ),
        ("flambda/lift-lets-all-closures", "flambda", "lift-lets", 6),
        ("ksc/opt-lets/head", "ks-2021", "opt-lets", 123),
        ("ksc/opt-lets/seed", "ks-2019", "opt-lets", 70),
        ("sil/address-lowering", "sil", "address-lowering", 257),
    ] {
        let inputs = corpus_files(
            folder,
            &format!(".in.{}", dialect.split('-').next().unwrap()),
        );
        assert_eq!(inputs.len(), pairs);
        let dialect = crate::dialects::named(dialect).ok();
        let request = Request {
            dialect,
            pipeline: Some(pipeline.into()),
            ..Request::default()
        };
        for input in inputs.iter().map(|input| input.to_str().unwrap()) {
            let ours = Source::new("ours", &result(&mut request.load(&source(input)).unwrap()));
            let real = source(&input.replace(".in.", ".out."));
            assert_eq!(
                Programs::read(
                    [ours.into(), real.into()],
                    &Vec::from_iter(crate::dialects::all()),
                    dialect
                )
                .unwrap()
                .edits()
                .unwrap()
                .len(),
                0,
                "{input}"
            );
        }
    }
}
