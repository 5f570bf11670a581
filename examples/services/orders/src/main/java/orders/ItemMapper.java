package orders;

import java.util.List;
import org.apache.ibatis.annotations.Mapper;

@Mapper
public interface ItemMapper {
    List<String> names();

    int cents(String name);
}
