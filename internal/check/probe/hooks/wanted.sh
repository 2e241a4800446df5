
newline='
'

# locate sets $folder to a real path's place in the tree, and fails if it has none.
locate() {
	case $1 in
	"$tree") folder=. ;;
	"$tree"/*) folder=${1#"$tree/"} ;;
	*) return 1 ;;
	esac
}

# is_wanted reports whether the selection, if there is one, holds $folder.
is_wanted() {
	case $SIGIL_ONLY_GO in "" | *"$newline$folder//"*) ;; *) return 1 ;; esac
}

