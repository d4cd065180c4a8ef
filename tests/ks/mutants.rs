//! `diff` sees every change but a renaming.

use crate::common::diff_code;
use fastrand::Rng;

/// Every kind of declaration and expression. Names that start with `v_` are bound.
const PROGRAMS: [&str; 2] = [
    r#"(edef ext Float ( Tuple Float ( Tensor 2 Integer ) ) )
       (gdef rev [ ext Float ] )
       (rule "twice" ( ( v_a : Float ) ( v_b : Float ) ) ( add v_a v_b ) ( mul 2.0 v_a ) )
       (def [ fwd f ] Float ( ( v_x : Float ) ( v_y : ( Vec Integer ) ) )
         (let ( ( v_p v_q ) (tuple v_x 3 ) )
           (assert true (if ( lt v_p 1.5 ) ( $dummy Float )
             ( sumbuild v_q (lam ( v_i : Integer ) ( add ( index v_i v_y ) ( print "text" ) ) ) ) ) ) ) )"#,
    r#"(edef ext Float ( Float Integer ) )
       (def f ( Vec v_n Float ) ( ( v_u : ( Vec v_n Float ) ) ( v_w : ( Vec 4 Integer ) ) )
         (let ( v_k ( mul v_n 2 ) ) ( build v_k (lam ( v_i : Integer ) ( add ( index v_i v_u ) ( sum v_w ) ) ) ) ) )"#,
];

/// Another word of the same class.
fn other(word: &str, rng: &mut Rng) -> Option<String> {
    Some(match word {
        "Float" => "Integer".into(),
        "Integer" => "Bool".into(),
        "true" => "false".into(),
        "rev" => "fwd".into(),
        "Vec" | "Tuple" | "Tensor" | "$dummy" => return None,
        _ if word.starts_with('"') => word.replacen('"', "\"x", 1),
        _ if word.starts_with(char::is_alphanumeric) => format!("{word}{}", rng.u8(1..10)),
        _ => return None,
    })
}

#[test]
fn a_change_of_any_word_differs() {
    let mut rng = Rng::with_seed(1);
    for text in PROGRAMS {
        let words: Vec<&str> = text.split(' ').collect();
        let bound: Vec<&str> = words
            .iter()
            .copied()
            .filter(|word| word.starts_with("v_"))
            .collect();
        for (index, word) in words.iter().enumerate() {
            let others = bound
                .iter()
                .filter(|name| *name != word)
                .map(|name| name.to_string());
            let new = if bound.contains(word) {
                rng.choice(others.collect::<Vec<_>>())
            } else {
                other(word, &mut rng)
            };
            if let Some(new) = new {
                let mutant = [&words[..index], &[&new], &words[index + 1..]]
                    .concat()
                    .join(" ");
                assert_eq!(diff_code(text, &mutant), 1, "{word} to {new}:\n{mutant}");
            }
        }
    }
}

#[test]
fn a_renaming_is_the_same() {
    for text in PROGRAMS {
        for same in [
            text.replace("v_", "new_"),
            text.replace("v_i", "j"),
            text.replace('\n', " ; note\n"),
        ] {
            assert_eq!(diff_code(text, &same), 0, "{same}");
        }
    }
}
