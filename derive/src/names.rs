//! The names and the order that Fory's Java and Go give to fields.

/// Returns the name that Fory stores. Go puts the first letter in lower case, and then both Go and
/// Java turn each capital into `_` and its lower case.
pub fn stored_name(declared: &str) -> String {
    let mut name = String::new();
    for character in declared.chars() {
        if character.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(character.to_ascii_lowercase());
    }
    name
}

/// Returns the lowerCamel name that would be stored as `stored`. Fory sorts the fields by that
/// name, before it converts them.
pub fn sort_key(stored: &str) -> String {
    let mut key = String::new();
    for character in stored.chars() {
        if character.is_ascii_lowercase() && key.ends_with('_') {
            key.pop();
            key.push(character.to_ascii_uppercase());
        } else {
            key.push(character);
        }
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_those_of_go() {
        let declared = ["user_name", "userID", "httpURL2", "x9Y", "ID", "URL"];
        let stored = ["user_name", "user_i_d", "http_u_r_l2", "x9_y", "i_d", "u_r_l"];
        assert_eq!(declared.map(stored_name), stored);
    }

    #[test]
    fn order_is_that_of_the_camel_names() {
        let sorted = ["_u_r_l", "a1", "a_b", "a_1", "aa", "field10", "field2"];
        assert!(sorted.map(sort_key).is_sorted());
        assert!(!sorted.is_sorted());
    }
}
